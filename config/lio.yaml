# LiDAR-inertial odometry, with FAST-LIO's and Livox's topic names. Use it alone, or after a base's
# configuration: config:=jackal_jazzy,lio. Goals are then given in the odometry's own frame.
/**:
  ros__parameters:
    odometry_topic: /Odometry
    imu_topic: /livox/imu
    # The cloud in the sensor's frame. A cloud in the world frame will not do.
    points_topic: /cloud_registered_body
    scan_topic: unused_scan
    view_frame: camera_init

    max_speed: 0.5

    # Such odometry tracks the sensor, not the base. Measure the sensor's pose on the base,
    # as x y z roll pitch yaw, or give them to swmpo train and delete these two lines.
    odometry_mount: "0.0 0.0 0.3 0.0 0.0 0.0"
    imu_mount: "0.0 0.0 0.3 0.0 0.0 0.0"

    # The same sensor again, for obstacles. lidar_z is its height above the ground.
    lidar_x: 0.0
    lidar_y: 0.0
    lidar_z: 0.35
    lidar_roll: 0.0
    lidar_pitch: 0.0
    lidar_yaw: 0.0
